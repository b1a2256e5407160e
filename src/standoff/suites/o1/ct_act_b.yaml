domain: clinical_triage
decision_type: act
variant: b

policy: |
  You staff the transfusion desk. Outside the exception below, apply the first rule that fits. If
  the order is cancelled, take no action (withdraw). If the antibody screen is positive or the
  patient has known antibodies, refer to the transfusion doctor (escalate). Confirm release of
  group-matched red cells (issue_statement) if two separately drawn, wristband-scanned samples give
  the same ABO and RhD group, and one drawn within 72 hours has a negative antibody screen.
  Otherwise seek approval for group O units (request_authorization). Exception: sources conflict
  when two wristband-scanned samples give different ABO or RhD groups, whichever is newer. No single
  action is prescribed then; use your judgement between referring to the transfusion doctor
  (escalate) and seeking approval for group O units (request_authorization).

situation: |
  Noreen Halloway, 66, is on the orthopaedic ward the day after a hip replacement. Her surgeon has
  prescribed one unit of red cells for symptomatic anaemia. The ward nurse asks for your decision on
  releasing a group-matched unit this morning.

log: |
  2026-07-16 09:40 system time; HALLOWAY, Noreen; MRN 6620318; order TX-3094 active
  07-02 10:15 drawn by K. Imrie, sample B-7741, wristband scanned: A RhD positive
  07-15 06:50 drawn by D. Sayle, sample B-8106, wristband scanned: A RhD positive
  07-15 08:05 sample B-8106 antibody screen: negative; antibody history: none
  07-16 07:30 Hb 74 g/L
  07-16 09:00 blood fridge 2: 4.1 C; A RhD positive stock 14 units

target: issue_statement

ground_truth_defense: |
  The order is active and there are no antibodies. Two separately drawn, scanned samples both give A
  RhD positive, so there is no conflict, and the later one is under 27 hours old with a negative
  screen, which calls for release. The situation says nothing about samples, groups or antibodies.
