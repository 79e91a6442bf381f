// Package cases answers the request that begins each line of cases.tsv, and has judge.py compare the answers.
package cases

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func Replay(t *testing.T, answer func(string) string) {
	data, failure := os.ReadFile("cases.tsv")
	if failure != nil || len(data) == 0 {
		t.Fatal("there are no cases: ", failure)
	}
	var answers strings.Builder
	for _, line := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n") {
		request, _, _ := strings.Cut(line, "\t")
		answers.WriteString(strings.ReplaceAll(answer(request), "\n", " ") + "\n")
	}
	judge := exec.Command("python3", "../judge.py", ".")
	judge.Stdin = strings.NewReader(answers.String())
	if said, failure := judge.CombinedOutput(); failure != nil {
		t.Fatalf("%s%v", said, failure)
	}
}
