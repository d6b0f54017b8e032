DOPPIO_1 {
  global: doppio_*;
  local: *;
};
