import { problem } from '../errors'

/** Why a difference is not repaired, where no rule and no server says why. */
export const REASONS = {
  notOwned: problem(
    'index-occupied',
    'The task does not own the index, and deletes from it only with consent.',
    'Repair again and allow that (--delete-unowned), or delete the document yourself.',
  ),
  shared: problem(
    'index-occupied',
    'The task does not own the index, so it deletes nothing there by itself.',
    'Let the task own the index, repair with consent (--delete-unowned), or choose Keep with `millrace consent`.',
  ),
  undone: problem(
    'version-conflict',
    'The index did not keep what the repair wrote.',
    'Look for an ingest pipeline, or another program that writes to this index.',
  ),
  changing: problem('not-ready', 'The row kept changing.', 'Verify again when it is at rest.'),
  kept: problem(
    'table-missing',
    'The document may belong to a row that fails a rule, or to a table that cannot be read.',
    'Put that right first, then verify again.',
  ),
  replaced: problem('index-missing', 'The index is no longer the one that was verified.', 'Verify again.'),
}
