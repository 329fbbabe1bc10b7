packages:
  - packages/*
  - bench
  - examples

# The last release for Node 20 predates TypeScript 7. It is given finished declarations, so it never
# loads the compiler. `overrides` in package.json tells npm the same.
peerDependencyRules:
  allowedVersions:
    rolldown-plugin-dts>typescript: "7"
