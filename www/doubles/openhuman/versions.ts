// What each modelled version of the core has. ../README.md names the source of each.

/** Oldest first. The fix is the one that made the core store replies itself. */
export const VERSIONS = ['v0.53.20', 'before-fix', 'after-fix', 'later'] as const;

export type Version = (typeof VERSIONS)[number];

/** The first modelled version with each feature. */
const SINCE = {
  /** Without them, a turn belongs to the socket that started it: no other hears or stops it. */
  threadRooms: 'before-fix',
  socketAuth: 'before-fix',
  queueStatus: 'before-fix',
  cancelByRequest: 'before-fix',
  locale: 'before-fix',
  /** `seq`, heartbeats, `chat_interim` and `usage`. */
  richProgress: 'before-fix',
  /** A snapshot for each turn, with a transcript, that outlasts the turn. */
  keptSnapshots: 'before-fix',
  uniqueReplyIds: 'before-fix',
  errorKinds: 'before-fix',
  approvals: 'before-fix',
  artifacts: 'before-fix',
  storesReplies: 'after-fix',
  acknowledgedJoin: 'after-fix',
  /** Requests are sent again on a join, name their tool call, and their end is announced. */
  trackedApprovals: 'later',
  /** Artifacts name their turn, and get rows. */
  trackedArtifacts: 'later',
  guardrailVerdicts: 'later',
  conflictingIds: 'later',
  cancelledEvent: 'later',
  unaliasedDeltas: 'later',
} as const satisfies Record<string, Version>;

export type Has = (feature: keyof typeof SINCE) => boolean;

export function featuresOf(version: Version): Has {
  return (feature) => VERSIONS.indexOf(version) >= VERSIONS.indexOf(SINCE[feature]);
}
