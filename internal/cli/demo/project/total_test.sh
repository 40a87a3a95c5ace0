. ./total.sh

got=$(total 3 4 5)
if [ "$got" != 12 ]; then
  echo "FAIL: total 3 4 5 is $got, want 12"
  exit 1
fi
echo PASS
