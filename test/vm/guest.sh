#!/bin/sh
# Runs inside the guest, in the login session of an ordinary user.
set -uf
export ASB_TEST_BINARY=/suite/asb ASB_TEST_CGROUP=1
result=PASS

echo "vm: Linux $(uname -r), user $(id -un), rmem_max $(cat /proc/sys/net/core/rmem_max), cgroup $(cat /proc/self/cgroup)"
mkdir -p ~/project
(cd ~/project && NO_COLOR=1 /suite/asb doctor) || result=FAIL
read -r packages </suite/packages
read -r flags </suite/flags
for package in $packages; do
	start=$(date +%s)
	rm -f ~/passed
	# A package can take an hour under emulation, so each test is shown as it ends.
	# shellcheck disable=SC2086 # one word for each flag
	(cd "/suite/$package" && ./suite.test -test.v -test.timeout 3h $flags && : >~/passed) 2>&1 </dev/null |
		tee ~/log | grep --line-buffered -e '^--- ' -e '^ *--- FAIL'
	if [ -e ~/passed ]; then
		status=ok
		grep -e ' --- SKIP' ~/log
	else
		status=FAIL result=FAIL
		grep -v -e '^=== ' -e '--- PASS' ~/log
	fi
	echo "vm: $status $package: $(grep -c '^--- PASS' ~/log) passed, $(grep -c '^--- SKIP' ~/log) skipped," \
		"$(grep -c '^--- FAIL' ~/log) failed, $(($(date +%s) - start)) s"
done
echo "vm: $result"
sleep 1 # the serial port drains before the power goes
