// Reads a strategy from a file that the person has chosen.

const mostBytes = 64 * 1024; // as the server allows

/** A config is UTF-8, or UTF-16 with a byte order mark. @param {File} file */
export async function readSpecFile(file) {
  if (file.size > mostBytes) throw new Error(`the file is larger than a spec may be, which is ${mostBytes / 1024} KiB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error("the file is not text; save it as UTF-8");
  }
}
