/** It never has a stream to resume, not even while one runs. */
export const GET = () => new Response(null, { status: 204 });
