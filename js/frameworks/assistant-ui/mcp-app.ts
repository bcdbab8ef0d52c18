// The MCP app that shows a tool call, if the call names one.

import { isObject } from '../../core/check.js';
import type { MessagePart } from '../../core/parts.js';

const at = (value: unknown, ...path: string[]): unknown =>
  path.reduce((node, key) => (isObject(node) ? node[key] : undefined), value);

function appIn(source: unknown, ...fields: string[]): object | undefined {
  const resourceUri = at(source, 'resourceUri');
  if (typeof resourceUri !== 'string' || !resourceUri.startsWith('ui://')) return undefined;
  const given = fields.map((field) => [field, at(source, field)]).filter(([, value]) => value);
  return { resourceUri, ...Object.fromEntries(given) };
}

/** `serverId` routes the app's requests, so only the provider may give it, and never a result. */
export function mcpAppOf(call: MessagePart): object | undefined {
  const ofTool = appIn(at(call, 'toolMetadata', 'app'), 'mimeType', 'visibility');
  const provided = at(call, 'callProviderMetadata', 'mcp', 'app');
  const ofProvider = appIn(provided, 'mimeType', 'visibility', 'serverId');
  if (ofTool || ofProvider) return { ...ofProvider, ...ofTool };
  const meta = at(call, 'output', '_meta');
  return appIn(at(meta, 'ui'), 'visibility') ?? appIn({ resourceUri: at(meta, 'ui/resourceUri') });
}
