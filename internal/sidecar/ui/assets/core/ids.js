// Random ids. crypto.randomUUID is missing from a page that is served over plain HTTP.

/** @param {number} [words] How many times 32 random bits it has. */
export const randomID = (words = 1) =>
  Array.from(crypto.getRandomValues(new Uint32Array(words)), (part) => part.toString(36)).join("");
