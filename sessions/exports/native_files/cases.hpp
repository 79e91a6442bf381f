// Answers the request that begins each line of cases.tsv, and has judge.py compare the answers.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>

static void replay(const char *(*answer)(const char *)) {
    std::ifstream file("cases.tsv");
    std::string line, answers;
    while (getline(file, line)) {
        std::string said = answer(line.substr(0, line.find('\t')).c_str());
        std::replace(said.begin(), said.end(), '\n', ' ');
        answers += said + "\n";
    }
    FILE *judge = popen("python3 ../judge.py .", "w");
    ASSERT_NE(judge, nullptr);
    fwrite(answers.data(), 1, answers.size(), judge);
    EXPECT_EQ(pclose(judge), 0);
}
