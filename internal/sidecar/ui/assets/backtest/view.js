// The view in which a strategy is edited and backtested.

/** @param {HTMLElement} container @param {AbortSignal} signal */
export function showBacktests(container, signal) {}
