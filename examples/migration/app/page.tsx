import { connection } from 'next/server';

const CHATS = [
  'action/before',
  'action/after',
  'endpoint/before',
  'endpoint/after',
  'endpoint/repaired',
];

export default async function Page() {
  await connection(); // so that each visit gets new ids
  return CHATS.map((chat) => (
    <p key={chat}>
      <a href={`/${chat}/${crypto.randomUUID()}`}>{chat}</a>
    </p>
  ));
}
