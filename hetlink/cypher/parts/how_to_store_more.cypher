'Run ' + run.id + ' stored at most the top ' + toString(top_k) + ' of each node. For more: hetlink write-back ' + run.id + ' --top-k N (or all), or run it again with --top-k.'
