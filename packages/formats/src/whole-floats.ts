// JavaScript cannot tell 1.0 from 1, and Python can: Adam refuses the betas (0, 0.99). So a container
// that was loaded remembers the keys at which it had a whole float, and is saved with floats there.
const keysOfContainer = new WeakMap<object, ReadonlySet<unknown>>();

export const floatKeysOf = (container: object) => keysOfContainer.get(container);

export function withFloatKeys<Container extends object>(
  container: Container,
  keys: ReadonlySet<unknown> | undefined,
): Container {
  if (keys?.size) keysOfContainer.set(container, keys);
  return container;
}
