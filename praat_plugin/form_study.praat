    comment Your own variables, if any. Name fields: such as speaker_item_condition
    sentence Name_fields
    sentence Tiers_to_carry_(with_commas)
    infile Table_of_speakers
