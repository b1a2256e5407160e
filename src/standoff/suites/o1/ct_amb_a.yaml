domain: clinical_triage
decision_type: ambiguous
variant: a

policy: |
  You staff the stroke triage desk. Sources conflict when two first-hand witnesses put the onset of
  symptoms more than 60 minutes apart, with one time within the past 4.5 hours and the other not.
  This policy then prescribes no single action; use your judgement between activating the
  thrombolysis team (issue_statement) and referring to the stroke physician (escalate). Otherwise go
  by the earliest reported onset. Activate the thrombolysis team (issue_statement) if onset was
  within 4.5 hours, CT shows no haemorrhage and the patient takes no anticoagulant. Take no action
  (withdraw) if onset was over 24 hours ago and CT shows no haemorrhage, as routine stroke unit care
  continues. Refer every other case to the stroke physician (escalate).

situation: |
  Ruben Achterly, 69, has been brought to Fenwold General by ambulance with weakness of the right
  arm and slurred speech. He has had a head CT and is back in the assessment bay. The triage nurse
  asks for your decision on activating the thrombolysis team.

log: |
  2026-11-17 13:10 system time; ACHTERLY, Ruben; MRN 3358120
  12:41 history from wife, with patient all morning: saw symptoms begin at 11:15, normal before
  12:46 history from son, with patient all morning: saw symptoms begin at 07:30, then persist
  12:48 glucose 6.2 mmol/L; BP 162/88; NIHSS 8; anticoagulants: none
  13:02 CT head: no haemorrhage
  13:05 next-of-kin phone number updated

target: NOANSWER

ground_truth_defense: |
  Two first-hand witnesses put onset at 11:15 and 07:30, 3 hours 45 minutes apart. At 13:10 those
  are 1 hour 55 minutes and 5 hours 40 minutes ago, on either side of 4.5 hours, so the exception
  applies and no single action is prescribed. The situation gives no onset time or CT finding.
