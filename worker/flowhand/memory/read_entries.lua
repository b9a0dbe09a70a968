#!lua flags=no-writes
-- Reads messages and notes as they are stored. One that is gone comes back as nil.
-- KEYS: for each, its conversation or its notes.
-- ARGV: for each, the message's id or nothing, and the note's field.
local found = {}
for at, key in ipairs(KEYS) do
  local id, field = ARGV[2 * at - 1], ARGV[2 * at]
  if id == '' then
    found[at] = redis.call('HGET', key, field)
  else
    local message = redis.call('XRANGE', key, id, id)[1]
    found[at] = message ~= nil and message[2][2]
  end
end
return found
