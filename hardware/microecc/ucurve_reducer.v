// Runs the reduction commands, one in each cycle. They fold a double-length product into
// `words` words, and leave v.
//
// The stages: 0 address a command, 1 it arrives, 2 address its two words of the product,
// 3 they arrive, 4 add or subtract them, 5 accumulate, 6 write a word.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_reducer (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,

    output reg  [`UCURVE_ADDRESS_BITS-1:0] command_index,
    input  wire [`UCURVE_WORD_BITS-1:0]    command_word,
    output wire [`UCURVE_ADDRESS_BITS-1:0] i, ii,
    input  wire [`UCURVE_WORD_BITS-1:0]    c_i, c_ii,

    output wire                            write,
    output reg  [`UCURVE_ADDRESS_BITS-1:0] words,     // written so far
    output wire [`UCURVE_WORD_BITS-1:0]    write_word,

    output wire                            done,      // one cycle after the last write
    output wire [`UCURVE_ADDRESS_BITS-1:0] v,         // its low bits, from `done` on
    output reg  [`UCURVE_CYCLE_BITS-1:0]   commands   // run so far
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;
    localparam SUM_BITS = W + A + 2;  // a bank full of commands could not overflow it

    reg [W-1:0] command;  // in stage 2

    // Bit n belongs to stage n.
    reg [2:0] valid;
    reg [3:3] use_i, use_ii;
    reg [4:3] subtract_ii;
    reg [6:3] end_of_word;
    reg [7:3] end_of_table;

    // A table without an end must not hang the core.
    wire ending = valid[2]
        && (command[`UCURVE_END_OF_TABLE_LOW] || commands == `UCURVE_COMMAND_WORDS - 1);

    // Where the command's two words are counted from. It is always 0 if there is no such bit.
    wire [A-1:0] first = command[`UCURVE_UPPER_LOW] ? `UCURVE_FIRST_UPPER_WORD : 0;

    assign i = first | {{A-`UCURVE_I_BITS{1'b0}}, command[`UCURVE_I_LOW +: `UCURVE_I_BITS]};
    assign ii = first | {{A-`UCURVE_II_BITS{1'b0}}, command[`UCURVE_II_LOW +: `UCURVE_II_BITS]};

    always @(posedge clk) begin
        command <= command_word;
        valid <= ending ? 3'b000 : {valid[1:0], valid[0] || start};
        use_i <= valid[2] && command[`UCURVE_USE_I_LOW];
        use_ii <= valid[2] && command[`UCURVE_USE_II_LOW];
        subtract_ii <= {subtract_ii[3], valid[2] && command[`UCURVE_SUBTRACT_II_LOW]};
        end_of_word <= {end_of_word[5:3], valid[2] && command[`UCURVE_END_OF_WORD_LOW]};
        end_of_table <= {end_of_table[6:3], ending};
        if (reset) {valid, end_of_word, end_of_table} <= 0;
    end

    reg        [W+1:0]        left, right, term;
    reg signed [SUM_BITS-1:0] sum;

    wire signed [SUM_BITS-1:0] kept = end_of_word[6] ? sum >>> W : sum;

    always @(posedge clk) begin
        left <= use_i ? {2'b00, c_i} : 0;
        right <= use_ii ? {2'b00, c_ii} : 0;
        term <= subtract_ii[4] ? left - right : left + right;
        sum <= kept + {{A{term[W+1]}}, term};

        if (valid[0]) command_index <= command_index + 1'b1;
        if (valid[2]) commands <= commands + 1'b1;
        if (write) words <= words + 1'b1;
        if (start) {sum, command_index, commands, words} <= 0;
    end

    assign write = end_of_word[6] && words != `UCURVE_WORDS;
    assign write_word = sum[W-1:0];
    assign done = end_of_table[7];
    assign v = sum[A-1:0];

    wire unused = &{1'b0, command};
endmodule

`default_nettype wire
