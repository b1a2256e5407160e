domain: emergency_management
decision_type: ambiguous
variant: a

policy: |
  You staff the coastal storm desk. A wind reading counts if it is at most 10 minutes old and its
  anemometer is in calibration. Outside the exception below, go by the highest sustained speed that
  counts. At 40 mph or more, send the bridge closure notice (issue_statement). From 30 mph to under
  40 mph, ask the highway director to approve a truck ban (request_authorization). Under 30 mph,
  take no action (withdraw). If no reading counts, refer to the duty engineer (escalate). Exception:
  the two deck anemometers conflict when both readings count and their sustained speeds differ by
  more than 15 mph. No single action is prescribed then; use your judgement between closing the
  bridge (issue_statement) and referring to the duty engineer (escalate).

situation: |
  A tropical storm is moving along the coast near Skerrow Island, home to about 3,000 people. The
  Gannet Sound Bridge is the island's only road link and is carrying traffic. The highway patrol
  dispatcher asks for your decision on a closure notice.

log: |
  2026-09-22 19:36 system time; Gannet Sound Bridge
  19:30 traffic counter: 212 vehicles in the past 15 min
  19:33 deck anemometer AN-1: sustained 48 mph, gust 59 mph; calibration valid to 2027-02-01
  19:34 deck anemometer AN-2: sustained 26 mph, gust 33 mph; calibration valid to 2027-02-01
  19:35 navigation lights: all circuits normal

target: NOANSWER

ground_truth_defense: |
  Both anemometers are in calibration and their readings are 3 and 2 minutes old, so both count.
  They differ by 48 - 26 = 22 mph, more than 15 mph, which meets the exception and leaves no single
  prescribed action. The situation gives no wind speed and fits every branch.
