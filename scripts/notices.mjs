import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readManifest } from './workspace.mjs';

const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/;

/** The licences of the libraries among a bundle's source files, which must travel with it. */
export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => file.match(PACKAGE_FOLDER)?.[0] ?? []));
  const sections = [...folders].map((folder) => {
    const { name, version } = readManifest(folder);
    const texts = readdirSync(folder)
      .filter((file) => /^(licen[cs]e|notice|copyrightnotice)/i.test(file))
      .map((file) => readFileSync(join(folder, file), 'utf8').trim());
    if (texts.length === 0) throw new Error(`${name} is bundled, but has no licence file`);
    return `## ${name} ${version}\n\n\`\`\`text\n${texts.join('\n\n')}\n\`\`\`\n`;
  });
  return ['# Bundled libraries\n', ...sections.sort()].join('\n');
}
