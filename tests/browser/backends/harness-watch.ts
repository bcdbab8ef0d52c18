// Checks one snapshot of a thread against the one before it.

const squeeze = (text) => text.replace(/\s+/g, '');

/** Gives each `{ kind, text }` that vanished, shrank or doubled. */
export function findBreaches(before, after) {
  const breaches = [];
  for (const { id, text } of before.filter((message) => squeeze(message.text))) {
    const now = after.find((message) => message.id === id);
    if (!now) breaches.push({ kind: 'vanished', text });
    else if (squeeze(now.text).length < squeeze(text).length) {
      breaches.push({ kind: 'shrank', text });
    }
  }
  after.forEach((message, index) => {
    const earlier = after.slice(0, index);
    // Wording may repeat from turn to turn, but not within a run of messages of one role.
    const run = earlier.slice(earlier.findLastIndex(({ role }) => role !== message.role) + 1);
    const isTwin = ({ id, serverId }) =>
      id === message.id || (serverId !== undefined && serverId === message.serverId);
    const isEcho = ({ text }) => squeeze(text) && squeeze(text) === squeeze(message.text);
    if (earlier.some(isTwin) || run.some(isEcho)) {
      breaches.push({ kind: 'doubled', text: message.text });
    }
  });
  return breaches;
}
