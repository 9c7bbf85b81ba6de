-- Runs a list of writes if each of a list of reads gives what the caller expects.
-- ARGV: the number of reads; for each read its length, its words and the expected reply;
-- then for each write its length and its words.
local at = 2

local function run_next()
  local first, last = at + 1, at + tonumber(ARGV[at])
  at = last + 1
  return redis.call(unpack(ARGV, first, last))
end

for _ = 1, tonumber(ARGV[1]) do
  if (run_next() or '') ~= ARGV[at] then return 0 end
  at = at + 1
end
while at <= #ARGV do run_next() end
return 1
