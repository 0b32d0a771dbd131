repo:
  namespace: kindling
  api: v2.2
