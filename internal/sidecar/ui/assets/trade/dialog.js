// The steps of every trade: a form with a live preview, a confirmation, and what came of it.
/** @import { Child } from "../core/dom.js" */
/** @import { Outcome, Review, TradeDialog, Write } from "./types.js" */
import { current } from "../account/current.js";
import { modeBadge } from "../account/orders.js";
import { codeOf } from "../core/client.js";
import { openModal, toast } from "../core/dialog.js";
import { button, el, fill, show } from "../core/dom.js";
import { Incomplete } from "./fields.js";
import { plain } from "./wording.js";

const typingPauseMs = 250;
/** The second tap of a double tap must not land on a button that the first has just put there. */
const armingMs = 300;

/** The failures that prove that nothing was done. After any other, the request may have taken effect. */
const refusals = [
  ...["invalid_argument", "unauthorized", "forbidden", "not_found", "unknown_tool", "unknown_symbol", "unsupported"],
  ...["rate_limited", "risk_rejected", "broker_rejected", "broker_unavailable", "feed_unavailable", "bad_data"],
  "conflict",
];

/** @param {unknown} error */
export const mayHaveHappened = (error) => !refusals.includes(codeOf(error));

/** One with an alarm or a warning stays until it is dismissed. @param {Outcome} outcome */
export const toastOutcome = ({ text, warnings = [], alarm }) =>
  toast([text, ...warnings].join(" "), alarm || warnings.length > 0);

/** @param {string} tone @param {string[]} [sentences] */
const notes = (tone, sentences = []) => sentences.map((sentence) => el("p", { className: `note ${tone}` }, sentence));

/** @param {Review<unknown>} review @returns {Child[]} */
const reviewParts = ({ summary, rows, problems, warnings, needsApproval }) => [
  el("p", { className: "summary" }, summary),
  ...notes("bad", problems),
  el(
    "dl",
    {},
    ...rows.flatMap(([name, value, tone = ""]) => [el("dt", {}, name), el("dd", { className: tone }, value)]),
  ),
  ...notes("", warnings),
  ...notes("", needsApproval && !problems?.length ? ["This will wait for an operator's approval."] : []),
];

/** What is held and on order, without the prices that move by themselves. */
const holdingsText = () =>
  JSON.stringify(
    [current.book?.positions, current.book?.orders.open, current.book?.gtts.open],
    [
      "positionID",
      "orderID",
      "side",
      "quantity",
      "filledQuantity",
      "limitPrice",
      "stopPrice",
      "stopLoss",
      "takeProfit",
    ],
  );

/** @template Request */
class Steps {
  /** @type {"edit" | "confirm" | "sending" | "lost" | "done"} */
  #step = "edit";
  /** Rises with every change of input or step, so that a preview which was asked for earlier is dropped. */
  #turn = 0;
  #timer = 0;
  #armed = false;
  #armingTimer = 0;
  #holdings = holdingsText();
  /** Whether the next preview to arrive leads to the confirmation. */
  #wantsConfirmation = false;
  /** @type {{request: Request, review: Review<Request>} | undefined} The request on the confirmation. */
  #confirming;
  /** @type {Write | undefined} */
  #write;
  #spec;
  #fields;
  #preview = el("div", { className: "preview stack", tabIndex: -1, role: "status" });
  #result = el("div", { className: "result stack", tabIndex: -1, role: "alert" });
  #close = button("Cancel", "dismiss", () => this.#dialog.close());
  #back = button("Back", "back", () => this.#edit());
  #review = el("button", { type: "submit", className: "review primary" }, "Review");
  #send = el("button", { type: "button", className: "send primary" });
  #dialog = el("dialog", { className: "trade" });
  /** @type {Promise<unknown>} */
  closed = new Promise((resolve) => this.#dialog.addEventListener("close", resolve));

  /** @param {TradeDialog<Request>} spec */
  constructor(spec) {
    const { title, account, fields = [], editLabel } = spec;
    this.#spec = spec;
    this.#fields = el("div", { className: "inputs stack" }, ...fields);
    const form = el(
      "form",
      { noValidate: true },
      el("h2", {}, title),
      el("p", { className: "account" }, modeBadge(account), account.accountKey),
      this.#fields,
      this.#preview,
      this.#result,
      el("div", { className: "buttons" }, this.#close, this.#back, this.#review, this.#send),
    );
    form.oninput = () => this.#edit(typingPauseMs);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (this.#step === "edit") this.#check(true);
    };
    this.#send.onclick = (event) => event.detail < 2 && this.#submit();
    this.#send.classList.toggle("live", account.mode === "live");
    this.#back.textContent = editLabel ?? "Back";
    this.#dialog.ariaLabel = title;
    this.#dialog.onclose = () => this.#closed();
    this.#dialog.append(form);
    this.#enter("edit");
    openModal(this.#dialog);
    current.addEventListener("change", this.#followHoldings);
    this.#check(editLabel !== undefined || fields.length === 0);
  }

  /** @param {"edit" | "confirm" | "sending" | "lost" | "done"} step */
  #enter(step) {
    const { account, verb, fields } = this.#spec;
    this.#step = this.#dialog.dataset.step = step;
    this.#turn++;
    this.#wantsConfirmation = false;
    clearTimeout(this.#timer);
    this.#fields.hidden = step !== "edit" || !fields;
    this.#review.hidden = step !== "edit";
    this.#back.hidden = step !== "confirm" || !fields;
    this.#send.hidden = step === "edit" || step === "done";
    this.#send.disabled = step !== "lost";
    const label = step === "lost" ? "Try again" : verb;
    this.#send.textContent =
      step === "sending" ? "Sending…" : label + (account.mode === "live" ? " with real money" : "");
    this.#close.textContent = step === "done" ? "Done" : "Dismiss";
    this.#preview.hidden = step === "done";
  }

  /** Goes to the form, whose preview no longer counts. @param {number} [pauseMs] */
  #edit(pauseMs = 0) {
    if (this.#step !== "edit" && this.#step !== "confirm") return;
    const returns = this.#step === "confirm";
    this.#enter("edit");
    this.#confirming = undefined;
    this.#preview.ariaBusy = "true";
    fill(this.#result);
    if (returns) /** @type {HTMLElement | null} */ (this.#fields.querySelector("input, select"))?.focus();
    this.#timer = window.setTimeout(() => this.#check(false), pauseMs);
  }

  /** A preview of a position that has since changed is made again at once. */
  #followHoldings = () => {
    const before = this.#holdings;
    this.#holdings = holdingsText();
    if (this.#holdings === before || (this.#step !== "edit" && this.#step !== "confirm")) return;
    this.#check(this.#wantsConfirmation);
  };

  /** Previews the form, or the request on the confirmation, and keeps doing so. @param {boolean} toConfirm */
  async #check(toConfirm) {
    const turn = ++this.#turn;
    this.#wantsConfirmation = toConfirm;
    clearTimeout(this.#timer);
    try {
      const request = this.#confirming?.request ?? this.#spec.read();
      const review = await this.#spec.check(request);
      if (turn !== this.#turn) return;
      show(this.#preview, review, () => reviewParts(review));
      if (this.#confirming) this.#revise(this.#confirming, review);
      else if (toConfirm && !review.problems?.length) this.#confirm(review.exact ?? request, review);
    } catch (error) {
      if (turn !== this.#turn) return;
      const problem = plain(error);
      const tone = error instanceof Incomplete && !toConfirm ? "hint" : "bad";
      show(this.#preview, [problem, tone], () => notes(tone, [problem]));
      if (this.#confirming) this.#confirming.review = { ...this.#confirming.review, problems: [problem] };
    }
    this.#wantsConfirmation = false;
    this.#preview.ariaBusy = "false";
    if (toConfirm) this.#preview.scrollIntoView({ block: "nearest" });
    this.#offerSend();
    // A broker rations requests, and previews must not use up what its orders need.
    this.#timer = window.setTimeout(() => this.#check(false), this.#spec.account.driver === "paper" ? 2000 : 10_000);
  }

  /** @param {Request} request @param {Review<Request>} review */
  #confirm(request, review) {
    this.#confirming = { request, review };
    this.#enter("confirm");
    fill(this.#result);
    this.#preview.focus();
    this.#arm();
  }

  /**
   * Says so if the request would now do something other than the person has read.
   * @param {{review: Review<Request>}} confirming @param {Review<Request>} review
   */
  #revise(confirming, review) {
    const { summary } = confirming.review;
    confirming.review = review;
    if (review.summary === summary) return;
    fill(this.#result, ...notes("", [`This has changed while it was open. It was: ${summary}.`]));
    this.#arm();
  }

  /** Lets the request be sent, after a pause. */
  #arm() {
    this.#armed = false;
    clearTimeout(this.#armingTimer);
    this.#armingTimer = window.setTimeout(() => {
      this.#armed = true;
      this.#offerSend();
    }, armingMs);
  }

  #offerSend() {
    if (this.#step === "confirm")
      this.#send.disabled = !this.#armed || Boolean(this.#confirming?.review.problems?.length);
  }

  async #submit() {
    if (!this.#confirming || (this.#step !== "confirm" && this.#step !== "lost")) return;
    const isRetry = this.#step === "lost";
    const write = (this.#write ??= this.#spec.write(this.#confirming.request, this.#confirming.review.summary));
    this.#enter("sending");
    this.#result.focus();
    try {
      this.#finish(await write.send());
    } catch (error) {
      // A refusal of a second try says nothing about the first.
      if (isRetry || mayHaveHappened(error)) await this.#look(write, error);
      else this.#refused(error);
    }
    current.refresh();
  }

  /** Finds out what came of a request whose reply was lost. @param {Write} write @param {unknown} error */
  async #look(write, error) {
    const turn = ++this.#turn;
    const outcome = await write.find().catch(() => undefined);
    if (turn !== this.#turn) return;
    if (outcome) return this.#finish(outcome);
    if (!this.#dialog.open) return this.#abandon();
    if (this.#step !== "lost") {
      this.#enter("lost");
      const advice = "It may have gone through, and this page is still looking. Trying again cannot do it twice.";
      this.#tell({ text: "The outcome is not known.", warnings: [plain(error), advice], alarm: true });
    }
    this.#timer = window.setTimeout(() => this.#look(write, error), 3000);
  }

  /** @param {unknown} error */
  #refused(error) {
    const outcome = { text: `Refused: ${plain(error)}`, alarm: true };
    this.#write = this.#confirming = undefined;
    if (!this.#dialog.open || !this.#spec.fields) return this.#finish(outcome);
    this.#enter("edit");
    this.#check(false);
    this.#tell(outcome);
  }

  /** An outcome with anything to read stays on the dialog. @param {Outcome} outcome */
  #finish(outcome) {
    this.#enter("done");
    if (this.#dialog.open && (outcome.alarm || outcome.warnings?.length)) return this.#tell(outcome);
    this.#dialog.close();
    toastOutcome(outcome);
  }

  /** @param {Outcome} outcome */
  #tell({ text, warnings, alarm }) {
    fill(this.#result, ...notes(alarm ? "bad headline" : "headline good", [text]), ...notes("", warnings));
    this.#result.focus();
  }

  #abandon() {
    toast(`${this.#confirming?.review.summary}: the outcome is not known. Look before you do it again.`, true);
    this.#write?.abandon?.();
  }

  #closed() {
    current.removeEventListener("change", this.#followHoldings);
    if (this.#step === "sending") return;
    if (this.#step === "lost") this.#abandon();
    this.#enter("done");
  }
}

/**
 * Opens the dialog, unless another is open, and resolves when it closes. What is sent is the request that the
 * confirmation shows, whatever happens to the fields or to the page's chosen account meanwhile.
 * @template Request
 * @param {TradeDialog<Request>} spec
 */
export async function askTrade(spec) {
  if (!document.querySelector("dialog.trade[open]")) await new Steps(spec).closed;
}
