import { type Layout, sameNumbers } from '../layout/layout.js';

interface Wound {
  readonly start: number;
  readonly end: number;
  readonly error: unknown;
  /** The view whose write failed. */
  readonly layout: Layout;
  readonly width: number;
}

/** The byte ranges that a failed write left half done. It never changes. */
export class Damage {
  readonly #wounds: readonly Wound[];

  private constructor(wounds: readonly Wound[]) {
    this.#wounds = wounds;
  }

  static add(earlier: Damage | undefined, layout: Layout, width: number, error: unknown): Damage {
    const wound = { start: layout.start * width, end: layout.end * width, error, layout, width };
    const others = earlier?.afterWriting(layout, width);
    return new Damage([...(others ? others.#wounds : []), wound]);
  }

  /** Throws the error of the failed write, if the view could see its bytes. */
  checkRead(layout: Layout, width: number): void {
    for (const { start, end, error } of this.#wounds) {
      if (layout.start * width < end && start < layout.end * width) throw error;
    }
  }

  /** What is left once a view has been written in full. */
  afterWriting(layout: Layout, width: number): Damage | undefined {
    const start = layout.start * width;
    const end = layout.end * width;
    const gapless = layout.numel === layout.end - layout.start;
    const left: Wound[] = [];
    for (const wound of this.#wounds) {
      if (wound.width === width && sameView(wound.layout, layout)) continue;
      if (!gapless || wound.end <= start || end <= wound.start) left.push(wound);
      else {
        if (wound.start < start) left.push({ ...wound, end: start });
        if (end < wound.end) left.push({ ...wound, start: end });
      }
    }
    return left.length > 0 ? new Damage(left) : undefined;
  }
}

const sameView = (a: Layout, b: Layout): boolean =>
  a.offset === b.offset && sameNumbers(a.shape, b.shape) && sameNumbers(a.strides, b.strides);
