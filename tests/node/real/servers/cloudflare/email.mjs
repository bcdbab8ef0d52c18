// Stands in for `cloudflare:email`, which bare workerd lacks and the chat agent never uses.
export class EmailMessage {}
