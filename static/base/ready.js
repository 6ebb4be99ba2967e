// ready.js - tracks pending work. <body data-ready> is present exactly when no work is pending, so that scripts and
// tests need not sleep.

let busyCount = 0;

/** Removes `data-ready` until the returned function is called. */
export function markBusy() {
  let held = true;
  if (busyCount++ === 0) document.body.removeAttribute('data-ready');
  return () => {
    if (held && --busyCount === 0) document.body.setAttribute('data-ready', '');
    held = false;
  };
}

/** @template T @param {() => T | Promise<T>} work */
export async function whileBusy(work) {
  const release = markBusy();
  try {
    return await work();
  } finally {
    release();
  }
}

/**
 * Runs `work` once calls have paused for `delayMs`.
 * @param {number} delayMs @param {() => unknown} work
 */
export function debounced(delayMs, work) {
  let timer = 0;
  let release = () => {};
  const cancel = () => {
    clearTimeout(timer);
    timer = 0;
    release();
  };
  const flush = () => {
    if (!timer) return;
    const done = markBusy();
    cancel();
    whileBusy(work);
    done();
  };
  const call = () => {
    const next = markBusy();
    cancel();
    release = next;
    timer = setTimeout(flush, delayMs);
  };
  return Object.assign(call, { flush, cancel });
}
