export const STYLES = `
:host {
  all: initial;
  position: fixed;
  inset: auto 12px 12px auto;
  max-width: calc(100vw - 24px);
  z-index: 2147483647;
}
* { box-sizing: border-box; margin: 0; padding: 0; }
details {
  --paper: #fff; --wash: #eef1f0; --line: #c9d0ce; --ink: #17201f; --muted: #55615f;
  --good: #0f6b64; --warning: #8a4b08; --bad: #b42323;
  border: 1px solid var(--line);
  border-radius: 8px;
  background: var(--paper);
  color: var(--ink);
  font: 13px / 1.45 system-ui, sans-serif;
}
@media (prefers-color-scheme: dark) {
  details {
    --paper: #14181c; --wash: #222930; --line: #3d4751; --ink: #e7ecea; --muted: #a5b0ae;
    --good: #4fd1c0; --warning: #f3b95f; --bad: #ff9088;
    color-scheme: dark;
  }
}
details[open] { width: 440px; max-width: 100%; box-shadow: 0 6px 24px #0003; }
summary { padding: 5px 10px; font-weight: 600; cursor: pointer; }
.count { color: var(--warning); white-space: pre; }
section { max-height: 56vh; padding: 10px; overflow-y: auto; border-top: 1px solid var(--line); }
button, textarea {
  padding: 3px 9px;
  border: 1px solid var(--line);
  border-radius: 6px;
  background: var(--wash);
  color: inherit;
  font: inherit;
}
button { margin-right: 8px; cursor: pointer; }
textarea { width: 100%; height: 10em; margin-top: 8px; font-family: monospace; }
h2 { margin-top: 12px; font-size: 11px; text-transform: uppercase; color: var(--muted); }
ul, ol { list-style: none; }
ul:empty::before { content: 'None'; color: var(--muted); }
ul > li { padding: 5px 0; border-top: 1px solid var(--wash); }
small, .note { color: var(--muted); font-size: 12px; overflow-wrap: anywhere; }
.spread { display: flex; justify-content: space-between; gap: 10px; white-space: nowrap; }
.spread > :first-child { overflow: hidden; text-overflow: ellipsis; }
.steps { display: flex; flex-wrap: wrap; gap: 0 5px; font-size: 12px; }
.steps li + li::before { content: '→ ' / ''; color: var(--muted); font-weight: 400; }
[aria-current] { font-weight: 700; }
[data-kind] { color: var(--warning); }
[data-kind=confirmed], [data-kind=recovered], [data-kind=repaired] { color: var(--good); }
[data-kind=error], [data-kind=unsaved] { color: var(--bad); }
`;
