import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const STATIC = new URL('../../static/', import.meta.url);

/** Lists the scripts and style sheets under a folder of static/. */
const filesUnder = (folder) =>
  readdirSync(new URL(folder, STATIC), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory()
      ? filesUnder(`${folder}${entry.name}/`)
      : /\.(js|css)$/.test(entry.name)
        ? folder + entry.name
        : [],
  );

function importsOf(file, pattern) {
  const text = readFileSync(new URL(file, STATIC), 'utf8');
  return [...text.matchAll(pattern)].map(([, path]) => posix.join(posix.dirname(file), path));
}

const codeImports = (file) =>
  importsOf(file, /(?:^@?import |^import \{[^}]*\} from |^(?:im|ex)port \* as \w+ from |\bimport\()'([^']+)'/gm);
const typeImports = (file) => importsOf(file, /@import \{[^}]*\} from '([^']+)'/g);
const files = filesUnder('');

test('every module and style sheet is used', () => {
  const reached = new Set(['app.js', 'app.css', 'report.js', 'report/report.css']);
  for (const file of reached) {
    const types = typeImports(file).filter((path) => path.endsWith('/types.js'));
    for (const next of [...codeImports(file), ...types]) reached.add(next);
  }
  assert.deepEqual([...reached].sort(), [...files].sort());
});

test('no module imports itself through other modules', () => {
  const finished = new Set();
  const visit = (file, path) => {
    assert.ok(!path.includes(file), `import cycle: ${[...path, file].join(' -> ')}`);
    if (finished.has(file)) return;
    for (const next of codeImports(file)) visit(next, [...path, file]);
    finished.add(file);
  };
  visit('app.js', []);
  visit('report.js', []);
});

test('a folder imports only from lower layers', () => {
  const layerOf = (file) => ['base', 'widgets', 'shell', 'pages', 'report', 'app'].indexOf(file.split(/[/.]/)[0]);
  const upward = files.flatMap((file) =>
    [...codeImports(file), ...typeImports(file)]
      .filter((path) => layerOf(path) > layerOf(file))
      .map((path) => `${file} -> ${path}`),
  );
  assert.deepEqual(upward, []);
});
