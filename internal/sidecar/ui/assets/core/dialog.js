// Questions and notices.
/** @import { Child } from "./dom.js" */
import { explainWrite, hasKey, useKey } from "./client.js";
import { button, byID, el, field } from "./dom.js";

/**
 * Opens a form. Each press submits it once; a failure stays on it for the person to read.
 * @param {string} title @param {Child[]} body
 * @param {{label: string, className?: string, run: () => unknown, staysOpen?: boolean}} [action]
 */
export function ask(title, body, action) {
  const problem = el("p", { className: "down", role: "alert" });
  const submit = el("button", { type: "submit", className: action?.className ?? "primary" }, action?.label);
  const close = button(action && !action.staysOpen ? "Cancel" : "Close", "", () => dialog.close());
  const form = el(
    "form",
    {},
    el("h2", {}, title),
    ...body,
    problem,
    el("div", { className: "buttons" }, close, action && submit),
  );
  const dialog = el("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    problem.textContent = "";
    try {
      await action?.run();
      if (!action?.staysOpen) dialog.close();
    } catch (error) {
      if (dialog.open) problem.textContent = explainWrite(error);
      else toastFailure(error);
    }
    submit.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A failure stays until it is dismissed. @param {string} text @param {boolean} [failed] */
export function toast(text, failed) {
  /** @type {HTMLElement} */
  const notice = el(
    "div",
    { className: failed ? "banner bad" : "banner" },
    el("p", {}, text),
    button("Dismiss", "quiet", () => notice.remove()),
  );
  byID("toasts").append(notice);
  if (!failed) setTimeout(() => notice.remove(), 6000);
}

/** @param {unknown} error */
export const toastFailure = (error) => toast(explainWrite(error), true);

/** @param {string} reason */
export function askForKey(reason) {
  const key = el("input", {
    type: "password",
    name: "key",
    autocomplete: "off",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    placeholder: "mt_…",
  });
  ask(
    "Enter a key",
    [
      el("p", {}, reason),
      field("Key", key),
      el("p", { className: "muted" }, "Make one with “tickside keys create”. It is kept for this tab only."),
      hasKey() && button("Forget the present key", "", () => useKey("")),
    ],
    { label: "Use key", run: () => useKey(key.value.trim()) },
  );
}
