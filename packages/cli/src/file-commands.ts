import { DTYPES } from '@tensorferry/core';
import { type Command, Option } from 'commander';
import { type ConvertFlags, convert } from './convert.js';
import { inspect } from './inspect.js';
import type { Terminal } from './program.js';
import { parseBytes } from './text.js';

const INPUT = 'a safetensors, PyTorch, NumPy or GGUF file, a shard index or a model folder';

export function addFileCommands(program: Command, { out, err }: Terminal): void {
  program
    .command('inspect')
    .description("list a checkpoint's tensors and metadata without reading the tensors")
    .argument('<file>', INPUT)
    .option('--json', 'print the list as JSON')
    .action(async (file: string, { json = false }: { json?: boolean }) => {
      out(`${await inspect(file, json)}\n`);
    });

  program
    .command('convert')
    .description('write a checkpoint in another format, dtype or shard size, in bounded memory')
    .argument('<in>', INPUT)
    .argument('<out>', 'a path that ends in .safetensors, .pt, .npy or .npz')
    .addOption(new Option('--dtype <dtype>', 'cast the floats of 16 bits or more').choices(DTYPES))
    .option('--max-shard-size <size>', 'split safetensors into shards, such as 5GB', parseBytes)
    .option(
      '--max-bytes <size>',
      'refuse to write more (default: 64 times the input, and at least 1GiB)',
      parseBytes,
    )
    .action(async (input: string, output: string, flags: ConvertFlags) => {
      for (const note of await convert(input, output, flags)) err(`note: ${note}\n`);
    });
}
