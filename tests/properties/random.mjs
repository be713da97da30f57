// A seeded source of random choices, the same on every machine.
import { turn } from '../support/model.mjs';

export class Random {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  /** From 0 up to 1: a counter, through MurmurHash3's finalizer. */
  next() {
    let x = (this.#state = (this.#state + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return ((x ^ (x >>> 16)) >>> 0) / 2 ** 32;
  }

  between(low, high) {
    return low + (high - low) * this.next();
  }

  /** Both ends included. */
  integer(low, high) {
    return Math.floor(this.between(low, high + 1));
  }

  chance(share) {
    return this.next() < share;
  }

  pick(list) {
    return list[this.integer(0, list.length - 1)];
  }

  /** Components from -reach to reach. */
  vector(reach, width = 3) {
    return Array.from({ length: width }, () => this.between(-reach, reach));
  }

  rotation(radians = Math.PI) {
    return turn(this.vector(1), this.between(-radians, radians));
  }
}

/** The seeds to test: the first `count`, or those of KEYTRIM_SEEDS, such as 17 or 100-500. */
export function seeds(count) {
  const [first, last = first] = (process.env.KEYTRIM_SEEDS ?? `1-${count}`).split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
