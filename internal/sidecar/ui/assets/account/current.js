// The chosen account and its newest book, for the rest of the page.
/** @import { Account, Book } from "./types.js" */

/** Dispatches `change` after each read. */
class CurrentAccount extends EventTarget {
  /** @type {Account | undefined} */
  account;
  /** @type {Book | undefined} */
  book;

  /** @param {Account | undefined} account @param {Book | undefined} book */
  set(account, book) {
    this.account = account;
    this.book = book;
    this.dispatchEvent(new Event("change"));
  }

  /** Has the account read again, as after a write. */
  refresh = () => void this.dispatchEvent(new Event("refresh"));
}

export const current = new CurrentAccount();
