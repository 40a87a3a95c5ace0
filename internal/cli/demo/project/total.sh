total() {
  sum=0
  for price in "$@"; do
    sum=$((price))
  done
  echo "$sum"
}
