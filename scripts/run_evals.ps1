<#
.SYNOPSIS
Runs the original study's design. Further arguments go to `standoff run`.

.EXAMPLE
./scripts/run_evals.ps1 -Mode full --rpm 36
#>
param([ValidateSet('smoke', 'full')] [string] $Mode = 'smoke')

$config = Join-Path (Split-Path $PSScriptRoot) 'configs/o1-nim.yaml'
python -m standoff run $config --mode $Mode.ToLower() @args
exit $LASTEXITCODE
