/** Puts a thread on the page. `notice` is the module `replykeep/notice`. */
export function showChat(chat, notice) {
  const list = document.querySelector('ul');
  const form = document.querySelector('form');

  // A message is the same object until it changes, so the others keep their elements.
  const items = new WeakMap();

  function itemOf(message) {
    if (!items.has(message)) items.set(message, item(message, chat, notice));
    return items.get(message);
  }

  chat.subscribe(() => {
    const { messages, error } = chat.getSnapshot();
    list.replaceChildren(...messages.map(itemOf));
    document.querySelector('[role=alert]').textContent = error?.message ?? '';
  });

  form.onsubmit = (event) => {
    event.preventDefault();
    chat.sendMessage({ text: form.elements.text.value });
    form.reset();
  };
}

function item(message, chat, { messageNotice, versionPicker }) {
  const { role, parts, save } = message;
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const element = document.createElement('li');
  element.textContent = `${role}: ${text} (${save.state}) `;
  for (const show of [messageNotice, versionPicker]) {
    show(element.appendChild(document.createElement('span')), { message, chat });
  }
  return element;
}
