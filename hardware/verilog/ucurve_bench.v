// Plays the host. Each line of jobs.txt is a letter and two hexadecimal numbers:
//
//   W address value    write through the host port
//   R address 0        read, and print what came
//   E address value    read, and expect that value
//   F port value       feed the core's own I/O during the next run
//   S address limit    start there, and wait for the end or for the limit
//   C 0 cycles         expect that the last run took so long
//
// With +trace, the probe prints a line for each instruction. With +vcd, all signals go to
// waves.vcd, from the first run on.
`include "ucurve_config.vh"

module ucurve_bench;
    reg         clk = 1'b0, reset = 1'b1, start = 1'b0, host_write = 1'b0;
    reg  [20:0] host_address = 21'd0;
    reg  [31:0] host_in = 32'd0;
    wire [31:0] host_out;
    wire        busy;
    reg         tracing = 1'b0, dumping = 1'b0;
    reg  [63:0] cycle = 64'd0;  // of this run; 0 in the first cycle in which the core is busy

    always #1 clk = !clk;
    always @(posedge clk) cycle <= start ? 64'd0 : cycle + {63'd0, busy};

    // It holds the core, and the task `feed`.
    `include "ucurve_probe.vh"

    reg [7:0]  letter;
    reg [63:0] first, second;
    integer    jobs, checks = 0, failures = 0;

    task expect_equal(input [63:0] found);
        begin
            checks = checks + 1;
            if (found !== second) begin
                failures = failures + 1;
                $display("mismatch at %c %0h: %0h, and not %0h", letter, first, found, second);
            end
        end
    endtask

    task run;
        begin
            if (!dumping && $test$plusargs("vcd")) begin
                $dumpfile("waves.vcd");
                $dumpvars;
                dumping = 1'b1;
            end
            {start, host_in} = {1'b1, first[31:0]};
            @(negedge clk) start = 1'b0;
            while (busy && cycle < second) @(negedge clk);
            reset = busy;
            repeat (4) @(negedge clk);
            if (reset) $display("unfinished %0h", second);
            else $display("finished %0h", cycle);
            reset = 1'b0;
        end
    endtask

    initial begin
        tracing = $test$plusargs("trace") != 0;
        jobs = $fopen("jobs.txt", "r");
        repeat (4) @(negedge clk);
        reset = 1'b0;
        while (jobs != 0 && $fscanf(jobs, " %c %h %h", letter, first, second) == 3) begin
            {host_address, host_in, host_write} = {first[20:0], second[31:0], letter == "W"};
            @(negedge clk) host_write = 1'b0;
            case (letter)
                "R": $display("read %h", host_out);
                "E": expect_equal({32'd0, host_out});
                "F": feed(first, second);
                "S": run;
                "C": expect_equal(cycle);
                default: ;
            endcase
        end
        if (checks == 0) $display("jobs.txt gave nothing to check");
        else if (failures == 0) $display("PASS");
        else $display("FAIL");
        $finish;
    end
endmodule
