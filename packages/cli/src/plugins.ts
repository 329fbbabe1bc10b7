// Plugins that are named by a module, on the command line or in the environment.
import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { type Backend, FerryError, registerBackend, registeredBackend } from '@tensorferry/core';

const VARIABLE = 'TENSORFERRY_BACKENDS';

/** What a module that is loaded synchronously cannot do, by Node's code. */
const OBSTACLES: Record<string, string> = {
  ERR_REQUIRE_ASYNC_MODULE: 'it uses top-level await',
  ERR_REQUIRE_CYCLE_MODULE: 'it imports tensorferry, which is still loading',
};

const projectRequire = () => createRequire(join(process.cwd(), 'package.json'));

/** Synchronous, since top-level await would stop `require('tensorferry')` from working. */
export function registerFromEnvironment(): void {
  const names = (process.env[VARIABLE] ?? '').split(',').map((name) => name.trim());
  for (const name of names.filter(Boolean)) {
    try {
      const path = findModule(name);
      if (!path) throw new Error(`it is not found from ${process.cwd()}; install it or remove it`);
      register(projectRequire()(path));
    } catch (thrown) {
      throw badPlugin(VARIABLE, name, thrown);
    }
  }
}

/** Returns the plugin's type, or undefined if there is no such module. */
export async function registerModule(operation: string, name: string): Promise<string | undefined> {
  try {
    const path = findModule(name);
    return path && register(await import(pathToFileURL(path).href));
  } catch (thrown) {
    throw badPlugin(operation, name, thrown);
  }
}

/**
 * Looks in the user's project. A package that exports only for `import`, or one of a program that
 * was started from another folder, is found beside us instead.
 */
function findModule(name: string): string | undefined {
  try {
    return projectRequire().resolve(name);
  } catch {
    if (name.startsWith('.') || isAbsolute(name)) return undefined;
  }
  try {
    return fileURLToPath(import.meta.resolve(name));
  } catch {
    return undefined;
  }
}

function register(exports: unknown): string {
  const fields = Object(exports);
  if (!('default' in fields) && fields[Symbol.toStringTag] === 'Module') {
    throw new Error('it has no default export; name the module whose default export is the plugin');
  }
  // A CommonJS module may be the plugin itself.
  const plugin: Backend = 'default' in fields ? fields.default : exports;
  if (!plugin || registeredBackend(plugin.type) !== plugin) registerBackend(plugin);
  return plugin.type;
}

function badPlugin(operation: string, name: string, cause: unknown): FerryError {
  const obstacle = OBSTACLES[Object(cause).code];
  const problem = obstacle
    ? `${obstacle}; import it and call registerBackend instead`
    : cause instanceof Error
      ? cause.message
      : inspect(cause);
  return new FerryError('BAD_PLUGIN', `${operation}: cannot use ${inspect(name)}: ${problem}`, {
    cause,
  });
}
