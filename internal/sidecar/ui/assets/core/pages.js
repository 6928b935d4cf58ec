// Reads a list that a tool gives in pages.

/**
 * Reads up to that many pages of a list. `more` says whether others follow.
 * @template {{nextCursor?: string}} Page
 * @param {(cursor?: string) => Promise<Page>} readPage @param {number} most
 */
export async function readPages(readPage, most = Infinity) {
  const pages = [await readPage()];
  const next = () => pages[pages.length - 1].nextCursor;
  while (next() && pages.length < most) pages.push(await readPage(next()));
  return { pages, more: Boolean(next()) };
}
