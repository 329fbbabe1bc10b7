import { readFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { save, scope } from 'tensorferry';
import { fuzz } from './fuzz.js';
import {
  archive,
  binary,
  call,
  dict,
  f32,
  global,
  int,
  join,
  legacy,
  list,
  numpyArray,
  numpyType,
  storage,
  text,
  tuple,
  u64,
  vector,
  view,
} from './pickles.js';
import { noise, scratch } from './support.js';

const DATA = f32(1, 2, 3, 4);

const TREES = [
  dict({ a: vector(4), b: view(storage(4), [2, 2], [1, 2], 0, dict({ neg: '\x88' })) }),
  list(
    storage(4, { window: tuple(text('v'), int(1), int(2)) }),
    numpyArray(numpyType('i2', '>'), [2, 4], DATA, true),
    call('numpy.core.multiarray', 'scalar', numpyType('c16'), binary(DATA)),
  ),
  tuple(
    call('torch._utils', '_rebuild_parameter', vector(4)),
    '\x95\0\0\0\0\0\0\0\0}\x94(K\x01\x8f(M\x01\x02\x88\x90\x8c\x01k]q\x01h\x01\x86uI01\nL5L\nU\x01aC\x01b',
    join(global('argparse', 'Namespace'), ')\x81h\x00b'),
    list(call('pathlib', 'PosixPath', text('/'), text('a')), 'G\x40\0\0\0\0\0\0\0'),
    call('collections', 'OrderedDict', list(tuple(text('k'), call('builtins', 'set', list('N'))))),
  ),
];

// A legacy file is nearly all pickle, so its mutations land there.
fuzz(
  'the unpickler',
  TREES.map((tree) => legacy(tree, [join(u64(4), DATA)])),
);

fuzz('the zip reader', () =>
  scope(async () => {
    const path = joinPath(scratch().folder, 'a.pt');
    await save(path, noise([2], 'uint16'));
    const deflated = archive(TREES[0], [DATA], { deflate: true, order: 'big' });
    return [readFileSync(path), archive(vector(4), [DATA]), deflated];
  }),
);
