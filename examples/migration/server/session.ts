import { cookies } from 'next/headers';

/** A stand-in for real logins: the cookie is the user's name. */
export const currentUser = async () => (await cookies()).get('user')?.value ?? 'guest';

/** As `vercel/chatbot` comes: it has no save route, and stores no reply after a disconnect. */
export const isStock = () => process.env.STOCK_SERVER === '1';
