{
  global: doppio_*;
  local: *;
};
