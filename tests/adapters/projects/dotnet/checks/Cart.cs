// The folder is not the namespace. class NotOne {
namespace Shop.Tests;

public class CartTests
{
    [Fact] public void Test1() { _ = @"class NotTwo { "" \"; }
    [Fact] public void Test10() { }
    [Fact] public void Adds() { }
    [Fact(Rows = [1, 2])] public void Rows(int row) { }

    public class Inner
    {
        [Fact] public void Deep() { }
        [Fact(Skip = "not today")] public void Skipped() { }
        [Fact] public void Fails() => throw new Exception("wanted 2, got 1");

        [Fact]
        public void MayExit()
        {
            if (Environment.GetEnvironmentVariable("EXIT") != null) Environment.Exit(0);
        }
    }
}
