// What the model expects and gives. make-model.py builds it.
import { fileURLToPath } from 'node:url';

export const MODEL = fileURLToPath(new URL('textures.onnx', import.meta.url));
export const LABELS = ['horizontal stripes', 'vertical stripes', 'checks', 'tint'];
export const SIDE = 224;

// ImageNet's statistics for red, green and blue, on a scale of 0 to 1.
export const MEAN = [0.485, 0.456, 0.406];
export const STD = [0.229, 0.224, 0.225];
