/* Nothing else is seen by, or taken from, other libraries in the process. */
{
  global: PyInit__native;
  local: *;
};
