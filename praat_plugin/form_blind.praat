    natural Sample_size 200
    integer Seed_(same_seed,_same_APs) 1
