export { run, type Terminal } from './program.js';
