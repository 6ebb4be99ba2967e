// csv.js - formats rows as CSV, with exact values.

/** @param {unknown} value */
function field(value) {
  if (value == null) return '';
  if (typeof value === 'number') return String(value);
  const text = Array.isArray(value) ? value.join(' > ') : String(value);
  // The quote stops a spreadsheet from running a formula.
  const inert = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** @param {unknown[][]} rows */
export const toCsv = (rows) => rows.map((row) => `${row.map(field).join(',')}\r\n`).join('');
