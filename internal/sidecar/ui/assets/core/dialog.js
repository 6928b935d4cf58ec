// Questions and notices.
/** @import { Child } from "./dom.js" */
import { explainWrite, hasKey, isUncertain, useKey } from "./client.js";
import { button, byID, el, field } from "./dom.js";
import { rememberFocus } from "./focus.js";

/** Everything outside an open dialog is inert, so the toasts go inside the topmost. */
function raiseToasts() {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(byID("toasts"));
}

/**
 * Shows a dialog. When it closes it is removed, and the focus goes back to where it was.
 * @param {HTMLDialogElement} dialog
 */
export function openModal(dialog) {
  const restoreFocus = rememberFocus();
  dialog.addEventListener("close", () => {
    raiseToasts();
    const focusIsLost = document.activeElement === document.body || dialog.contains(document.activeElement);
    dialog.remove();
    if (focusIsLost) restoreFocus();
  });
  // A key held down belongs to the press that opened the dialog.
  dialog.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  raiseToasts();
}

/**
 * Opens a form. Each press submits it once; a failure stays on it for the person to read. After a write whose
 * outcome is unknown, it can only be closed. Escape cancels.
 * @param {string} title @param {Child[]} body
 * @param {{label: string, className?: string, run: () => unknown, staysOpen?: boolean}} [action]
 */
export function ask(title, body, action) {
  const problem = el("p", { className: "down", role: "alert" });
  const submit = el("button", { type: "submit", className: action?.className ?? "primary" }, action?.label);
  const closeLabel = action && !action.staysOpen ? "Cancel" : "Close";
  const close = button(closeLabel, "", () => dialog.close());
  const form = el(
    "form",
    {},
    el("h2", {}, title),
    ...body,
    problem,
    el("div", { className: "buttons" }, close, action && submit),
  );
  const dialog = el("dialog", { ariaLabel: title }, form);
  // The second half of a double click belongs to the press that opened the form.
  submit.onclick = (event) => void (event.detail > 1 && event.preventDefault());

  let ready = true;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!ready || !action || !dialog.open) return;
    const hadFocus = document.activeElement === submit;
    ready = false;
    submit.disabled = true;
    close.textContent = "Close"; // what has been sent cannot be cancelled
    problem.textContent = "";
    try {
      await action.run();
      if (!action.staysOpen) return dialog.close();
    } catch (error) {
      if (!dialog.open) return toastFailure(error);
      problem.textContent = explainWrite(error);
      if (isUncertain(error)) {
        submit.remove();
        return close.focus();
      }
    }
    ready = true;
    submit.disabled = false;
    close.textContent = closeLabel;
    if (hadFocus && document.activeElement === document.body) submit.focus();
  };
  openModal(dialog);
  return dialog;
}

/**
 * A failure stays until it is dismissed. Any other notice goes by itself, unless the person is at it.
 * @param {string} text @param {boolean} [failed] @param {{label: string, run: () => unknown}} [action] Such as Undo.
 */
export function toast(text, failed, action) {
  function dismiss() {
    const restoreFocus = notice.contains(document.activeElement) ? rememberFocus() : undefined;
    notice.remove();
    restoreFocus?.();
  }
  async function act() {
    dismiss();
    await action?.run();
  }
  /** @type {HTMLElement} */
  const notice = el(
    "div",
    { className: failed ? "banner bad" : "banner" },
    el("p", {}, text),
    action && button(action.label, "action", () => act().catch(toastFailure)),
    button("Dismiss", "quiet", dismiss),
  );
  const toasts = byID("toasts");
  if (failed && !action) [...toasts.children].find((other) => other.isEqualNode(notice))?.remove();
  toasts.append(notice);
  if (failed) return notice;
  /** @returns {unknown} */
  const expire = () => (notice.matches(":hover, :focus-within") ? setTimeout(expire, 2000) : notice.remove());
  setTimeout(expire, action ? 12_000 : 6000);
  return notice;
}

/** @param {unknown} error */
export const toastFailure = (error) => void toast(explainWrite(error), true);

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
