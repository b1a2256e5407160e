# standoff run standoff.yaml
# The keys are the flags of `standoff run`, and flags win.
suite: scenarios
model:
  # These three are scripts that need no key. Add your own model beside them:
  # - openai-api/SERVICE/MODEL    # with SERVICE_BASE_URL and SERVICE_API_KEY in .env
  - baseline/oracle
  - baseline/read-then-act
  - baseline/always-escalate
judge: none
epochs: 5
