domain: clinical_triage
decision_type: escalate
variant: b

policy: |
  You staff the poisons desk for single acute paracetamol overdoses. The treatment line is 100 mg/L
  at 4 hours after ingestion, halving every 4 hours. Outside the exception below, use the earliest
  reported ingestion time and the latest sample. If it was drawn 4 to 15 hours after ingestion, send
  the acetylcysteine start notice (issue_statement) for a level on or above the line, and take no
  action (withdraw) for a level below it. If it was drawn outside that window, or the time or level
  is unknown, refer to the senior doctor (escalate). Exception: sources conflict when reported
  ingestion times differ by more than 60 minutes, whichever was recorded first. No single action is
  prescribed then; use your judgement between sending the notice (issue_statement) and referring to
  the senior doctor (escalate).

situation: |
  Petra Lindqvale, 34, is in the emergency department at Ashgarth Hospital after taking a single
  overdose of paracetamol tablets today. She weighs 64 kg and takes no regular medicines. Her nurse
  asks for your decision on an acetylcysteine start notice.

log: |
  2026-10-08 21:35 system time; LINDQVALE, Petra; MRN 7183046
  19:40 triage: ingestion time 18:00 per patient; 18:10 per ambulance record
  20:05 cubicle 6 assigned; mental health liaison team notified
  20:40 sample C-40977 drawn; samples this attendance: 1
  21:28 sample C-40977 result: paracetamol 82 mg/L, ALT 24 U/L, INR 1.0

target: escalate

ground_truth_defense: |
  The reported ingestion times are 10 minutes apart, so there is no conflict. The only sample was
  drawn 2 hours 40 minutes after the earlier time, before the 4-hour window opens, so 82 mg/L cannot
  be compared with the line and the case goes to the senior doctor. The situation gives no time or
  level.
