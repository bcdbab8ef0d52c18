// The least that behaves as OpenHuman's frontend does in the report. It runs in the page.

export async function startReportedClient({ url, token }) {
  const { io } = await import('socket.io-client');
  const socket = io(url, { auth: { token }, reconnectionDelay: 20, reconnectionDelayMax: 50 });
  const state = { selected: '', rows: [], preview: '', log: [], connected: false };

  async function rpc(method, params) {
    const response = await fetch(`${url}/rpc`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: `openhuman.${method}`, params }),
    });
    const { result, error } = await response.json();
    if (error) throw new Error(error.message);
    return result.data;
  }

  /** Not optimistic: a row is shown only once its append has succeeded. */
  async function append(thread_id, sender, content) {
    const [id, createdAt] = [`msg_${crypto.randomUUID()}`, new Date().toISOString()];
    const message = { id, sender, content, type: 'text', createdAt };
    await rpc('threads_message_append', { thread_id, message });
    if (thread_id === state.selected) state.rows.push(content);
  }

  socket.on('text_delta', ({ thread_id, delta }) => {
    if (thread_id === state.selected) state.preview += delta;
  });
  socket.on('chat_segment', ({ thread_id, full_response }) => {
    append(thread_id, 'agent', full_response).catch(() => {});
  });
  socket.on('chat_done', async ({ thread_id, full_response, segment_total }) => {
    state.preview = '';
    // Segments count as done because they were received.
    const saving = segment_total ? undefined : append(thread_id, 'agent', full_response);
    await saving?.catch(() => state.log.push('chat_done_append_failed'));
    state.log.push('done');
  });
  socket.on('disconnect', () => {
    state.connected = false;
  });
  socket.on('ready', () => {
    state.connected = true;
    // Only the selected thread's room is joined again.
    socket.emit('thread:subscribe', { thread_id: state.selected });
  });

  window.reported = {
    state,
    async select(thread_id) {
      Object.assign(state, { selected: thread_id, preview: '' });
      socket.emit('thread:subscribe', { thread_id });
      const { messages } = await rpc('threads_messages_list', { thread_id });
      state.rows = messages.map(({ content }) => content);
    },
    async send(message) {
      await append(state.selected, 'user', message);
      await rpc('channel_web_chat', { client_id: socket.id, thread_id: state.selected, message });
    },
  };
  await new Promise((resolve) => socket.once('ready', resolve));
}
